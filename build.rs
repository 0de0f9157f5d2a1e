//! `include_dir!` does not tell Cargo about the folders that it embeds.

const EMBEDDED: [&str; 5] = [
    "answer-keys",
    "corpora",
    "experiments",
    "lenses",
    "src/defects/generate/wording",
];

fn main() {
    // Cargo would rebuild every time for a path that does not exist.
    for folder in EMBEDDED {
        if std::path::Path::new(folder).exists() {
            println!("cargo::rerun-if-changed={folder}");
        }
    }
}
