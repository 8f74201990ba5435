# For a user who has opted out of uploading session logs in a profile other than the one that the engine follows.
- {id: session-log-deepseek, disabled: true}
