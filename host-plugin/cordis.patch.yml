- insert:
    - id: dsh-baton-host
      name: dsh-baton-host
