- id: fanaudit-lint
  name: fanaudit lint
  description: Finds dangling links and other mechanical faults in Markdown, with no model
  language: rust
  entry: fanaudit lint
  args: [.]
  # Removing or renaming any file can break a link in a note that did not change.
  pass_filenames: false
  always_run: true
