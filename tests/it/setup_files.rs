//! Clients' files as people really save them: `setup` neither refuses nor damages one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::install::assert_row;
use crate::support::{Running, Succeed, World, assert_contains, until};

const JSON: &str = ".cursor/mcp.json";
const TOML: &str = ".codex/config.toml";

fn backup(path: &Path) -> PathBuf {
    format!("{}.bak-dsh-baton", path.display()).into()
}

/// Installs into `text`, where every character must stay, in order; removal must then bring back the same bytes.
#[track_caller]
fn round_trip(world: &World, file: &str, text: &str) {
    let path = world.save(file, text);
    world.json(&["setup"]);
    let edited = world.read(&path);
    assert_contains(&edited, "dsh-baton");
    let mut rest = edited.chars();
    assert!(text.chars().all(|own| rest.any(|other| own == other)), "{text:?} was damaged:\n{edited}");
    assert_eq!(edited.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
    let bare_newlines = |text: &str| text.matches('\n').count() - text.matches("\r\n").count();
    assert!(!text.contains("\r\n") || bare_newlines(&edited) == bare_newlines(text), "line ends differ: {edited:?}");
    assert_eq!(world.read(backup(&path)), text);

    world.json(&["setup"]);
    assert_eq!(world.read(&path), edited, "a second run changed the file");
    world.json(&["setup", "--remove", "--client", "cursor", "--client", "codex"]);
    assert_eq!(world.read(&path), text);
    assert!(!backup(&path).exists());
}

/// The same text as Notepad and other editors save it.
fn as_saved(text: &str) -> [String; 4] {
    let crlf = text.replace('\n', "\r\n");
    [text.into(), format!("\u{feff}{crlf}"), crlf, text.replace("  ", "\t")]
}

#[test]
fn json_keeps_its_layout_and_comes_back_byte_for_byte() {
    let world = World::bare();
    let full = r#"// mine
{
  "z": 12345678901234567890123, /* large */
  "rate": 1.10, "huge": 1e999,
  "名前": "\u00e9 \/ 😀",
  "mcpServers": {
    // "old": {},
    "other": { "command": "x", "args": ["a",], }, // keep
  },
  "a": null
}
"#;
    let no_servers = "{\n    \"theme\": \"dark\"\n}";
    let twice = "{\n  \"mcpServers\": {},\n  \"mcpServers\": {\n    \"b\": {}\n  }\n}\n";
    let half_an_emoji = "{\n  \"history\": \"\\ud83d\\ude00 C:\\\\ud83d cut \\ud83d\"\n}\n";
    for text in [full, no_servers, twice, half_an_emoji].into_iter().flat_map(as_saved) {
        round_trip(&world, JSON, &text);
    }
}

#[test]
fn json_that_is_empty_or_on_one_line_is_filled_in() {
    let world = World::bare();
    for text in ["", "\n", "\u{feff}", "{}", "// nothing yet\n", r#"{"mcpServers":{"a":{"command":"x"}}}"#] {
        round_trip(&world, JSON, text);
    }
    world.save(JSON, r#"{"mcpServers": null}"#);
    world.json(&["setup"]);
    assert_eq!(world.read_json(JSON)["mcpServers"]["dsh-baton"]["command"], json!(world.installed()));
}

#[test]
fn toml_keeps_its_layout_and_comes_back_byte_for_byte() {
    let world = World::bare();
    let full = r#"# mine
features.a = true
model   = 'o'  # why
features.b = 0x10
notes = """
two
  lines"""

[mcp_servers.other]
  command = "x"

# projects
[projects."/a b"]
trust_level = "trusted"

[[list]]
at = 1979-05-27T07:32:00Z
# model = "commented out"
"#;
    let dotted = "mcp_servers.other.command = \"x\"\n";
    let heading = "[mcp_servers]\n# mine\nother = { command = \"x\" }\n";
    for text in [full, dotted, heading, "# only a comment\n", ""].into_iter().flat_map(as_saved) {
        round_trip(&world, TOML, &text);
    }
    for text in ["a = 1\r\nb = 2\nc = 3\r\n", "a = 1 # no line end", "a = 1\n\n\n", "mcp_servers = { b = { c = 1 } }\n"]
    {
        round_trip(&world, TOML, text);
    }
}

#[test]
fn a_setting_commented_out_at_the_end_stays_out_of_our_table() {
    let world = World::bare();
    let path = world.save(TOML, "a = 1\n# b = 2\n");
    world.json(&["setup"]);
    assert!(world.read(&path).starts_with("a = 1\n# b = 2\n\n[mcp_servers.dsh-baton]\n"), "{}", world.read(&path));
}

#[test]
fn a_broken_file_is_named_and_left_alone_while_the_others_get_done() {
    let world = World::bare();
    let utf16: Vec<_> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(_, _, &[u8], _); 7] = [
        ("Cursor", JSON, b"{\"a\": 1\n \"b\": 2}", "line 1"),
        ("Cursor", JSON, b"{\"mcpServers\": {", "not valid JSON"),
        ("Cursor", JSON, b"[]", "JSON object"),
        ("Cursor", JSON, b"{\"mcpServers\": []}", "`mcpServers` is not"),
        ("Cursor", JSON, br#"{"mcpServers": {"dsh-baton": {"url": "x"}}}"#, "remote server"),
        ("Cursor", JSON, &utf16, "UTF-8"),
        ("Codex", TOML, b"a = 1\nkey = sk-secret\n", "line 2"),
    ];
    for (client, file, content, cause) in cases {
        let (path, sound) = (world.save(file, content), world.save(".gemini/settings.json", "{}"));
        let output = world.baton(&["setup", "--json"]).finish().exits(1);
        assert_row(&output.json(), client, "failed", cause);
        assert_row(&output.json(), client, "failed", path.file_name().unwrap().to_str().unwrap());
        assert!(!output.stdout.contains("sk-secret"));
        assert_eq!(fs::read(&path).unwrap(), content);
        assert!(!backup(&path).exists());
        assert_contains(world.read(sound), "dsh-baton");
        fs::remove_file(path).unwrap();
    }
    world.save(JSON, "{");
    world.json(&["setup", "--remove"]);
    assert!(!world.installed().exists());
}

#[test]
fn the_first_backup_is_kept() {
    let world = World::bare();
    let path = world.save(JSON, "{\"first\": 1}");
    world.json(&["setup"]);
    world.save(JSON, "{\"second\": 2}");
    world.json(&["setup"]);
    world.json(&["setup", "--remove"]);
    assert_eq!(world.read_json(JSON), json!({"second": 2}));
    assert_eq!(world.read(backup(&path)), "{\"first\": 1}");
}

#[cfg(unix)]
#[test]
fn links_and_modes_survive_and_a_reader_never_sees_half_a_file() {
    use std::io::read_to_string;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let world = World::bare();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let real = world.save("dotfiles/claude.json", "{\"key\": \"secret\"}\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    let (link, dangling) = (world.home.join(".claude.json"), world.home.join(JSON));
    symlink("dotfiles/claude.json", &link).unwrap();
    fs::create_dir(world.home.join(".cursor")).unwrap();
    symlink("../dotfiles/cursor.json", &dangling).unwrap();
    let reader = fs::File::open(&real).unwrap();

    world.json(&["setup"]);
    assert!(link.is_symlink() && dangling.is_symlink());
    assert_contains(world.read(&real), "dsh-baton");
    assert_contains(world.read(world.home.join("dotfiles/cursor.json")), "dsh-baton");
    assert_eq!((mode(&real), mode(&backup(&link))), (0o640, 0o600));
    assert_eq!(fs::read_dir(world.home.join("dotfiles")).unwrap().count(), 2);
    assert_eq!(read_to_string(reader).unwrap(), "{\"key\": \"secret\"}\n");

    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    let report = world.baton(&["setup", "--remove", "--json"]).finish().exits(1).json();
    assert_row(&report, "Claude Code", "failed", "read-only");
    assert_row(&report, "dsh-baton", "todo", "Claude Code may still list");
    assert!(world.installed().exists());
}

#[test]
fn an_edit_waits_for_claude_codes_lock_and_keeps_what_was_written_meanwhile() {
    let world = World::bare();
    let (path, lock) = (world.save(".claude.json", "{}"), world.home.join(".claude.json.lock"));
    fs::create_dir(&lock).unwrap();
    let mut setup = Running::start(&mut world.baton(&["setup"]));
    until("the plugin is installed", || world.installed_plugin().join("package.json").exists());
    for round in 0..200 {
        assert!(!world.read(&path).contains("dsh-baton") && !setup.has_ended());
        world.save(".claude.json", format!("{{\"round\": {round}}}"));
    }
    fs::remove_dir(&lock).unwrap();
    setup.finish().exits(0);
    assert_eq!(world.read_json(&path)["round"], 199);
    assert_contains(world.read(&path), "dsh-baton");
    assert!(!lock.exists());
}

#[cfg(unix)]
#[test]
fn an_abandoned_lock_is_taken_over() {
    let world = World::bare();
    let (path, lock) = (world.save(".claude.json", "{}"), world.home.join(".claude.json.lock"));
    fs::create_dir(&lock).unwrap();
    fs::File::open(&lock).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    world.json(&["setup"]);
    assert_contains(world.read(path), "dsh-baton");
}
