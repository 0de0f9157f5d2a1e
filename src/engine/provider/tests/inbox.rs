use std::fs;

use super::*;

fn inbox() -> (tempfile::TempDir, Connection) {
    let folder = tempfile::tempdir().unwrap();
    let mut connection = connection("inbox/anyone", None);
    connection.inbox = folder.path().join("inbox");
    (folder, connection)
}

#[tokio::test]
async fn a_packet_holds_the_whole_task_and_no_path() {
    let (folder, connection) = inbox();
    let earlier = Turn::Assistant {
        text: "```json\n{}\n```".into(),
        raw: Value::Null,
    };
    let turns = vec![earlier, Turn::User("It bounced.".into())];
    let failure = send(&connection, &Request { turns, ..request() })
        .await
        .unwrap_err();
    assert_eq!(failure.kind, FailureKind::Awaiting);
    let packet = fs::read_to_string(connection.inbox.join("a1.md")).unwrap();
    assert!(packet.starts_with("You audit.\n\nThe corpus.\n\nThe lens.\n"));
    for part in [
        "````\n```json\n{}\n```\n````",
        "It bounced.",
        "`a1.reply.json`",
        "portable",
    ] {
        assert!(packet.contains(part), "{packet}");
    }
    assert!(!packet.contains(folder.path().to_str().unwrap()));
    assert_eq!(fs::read_dir(&connection.inbox).unwrap().count(), 1);
}

#[tokio::test]
async fn a_reply_counts_however_it_was_saved_and_is_left_as_it_is() {
    let (_folder, connection) = inbox();
    send(&connection, &request()).await.unwrap_err();
    let path = connection.inbox.join("a1.reply.json");
    let utf16 = "\u{feff}{}\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    for (saved, counts) in [
        (Vec::new(), false),
        (b"\xef\xbb\xbf \r\n".to_vec(), false),
        (b"{\xe9}".to_vec(), false),
        (b"\xef\xbb\xbf{}\r\n".to_vec(), true),
        (utf16.collect(), true),
    ] {
        fs::write(&path, &saved).unwrap();
        let result = send(&connection, &request()).await;
        let read = result.map(|reply| (reply.text, reply.usage.unwrap().estimated));
        let expected = counts.then(|| ("{}\n".to_owned(), true));
        assert_eq!(
            read.map_err(|it| it.kind),
            expected.ok_or(FailureKind::Awaiting)
        );
        assert_eq!(fs::read(&path).unwrap(), saved);
    }
}

#[tokio::test]
async fn a_change_to_the_copy_shows_in_its_hash_but_a_stray_file_does_not() {
    let request = Request {
        explore: true,
        ..request()
    };
    for (path, is_change) in [(".DS_Store", false), ("notes/a.md", true), ("new.md", true)] {
        let (_folder, connection) = inbox();
        send(&connection, &request).await.unwrap_err();
        fs::write(connection.inbox.join("a1.files").join(path), "edited").unwrap();
        // Looking again for the reply must not restore the copy.
        send(&connection, &request).await.unwrap_err();
        fs::write(connection.inbox.join("a1.reply.json"), "{}").unwrap();
        let hash = send(&connection, &request).await.unwrap().workspace_hash;
        assert_eq!(
            hash.unwrap() != request.workspace.hash(),
            is_change,
            "{path}"
        );
    }
}
