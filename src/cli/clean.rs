//! `clean`.

use super::args::Args;
use super::exit::Exit;
use crate::disk::in_words;
use crate::error::Result;
use crate::ops::{self, Cleaned, Kind};
use crate::settings::Settings;

pub fn clean(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let dry_run = args.has("dry-run");
    let cleaned = ops::clean(&Settings::from_env()?, dry_run)?;
    args.print(&cleaned, |cleaned| report(cleaned, dry_run))
}

fn report(cleaned: &Cleaned, dry_run: bool) -> String {
    let (removed, freed) = if dry_run { ("would remove", "Would free") } else { ("removed", "Freed") };
    let mut lines = Vec::new();
    let (expired, worktrees): (Vec<_>, Vec<_>) = cleaned.removed.iter().partition(|item| item.kind == Kind::Expired);
    if !expired.is_empty() {
        let bytes = expired.iter().map(|item| item.bytes).sum();
        lines.push(format!("{removed} expired files and what is left of ended worktrees ({})", in_words(bytes)));
    }
    for worktree in worktrees {
        lines.push(format!("{removed} {} ({}): unchanged", worktree.path.display(), in_words(worktree.bytes)));
    }
    for kept in &cleaned.kept {
        let run = kept.run_id.as_ref().map(|id| format!(", of {id}")).unwrap_or_default();
        lines.push(format!("kept {} ({}){run}: {}", kept.path.display(), in_words(kept.bytes), kept.why));
    }
    lines.push(format!("{freed} {}.", in_words(cleaned.freed_bytes)));
    lines.join("\n")
}
