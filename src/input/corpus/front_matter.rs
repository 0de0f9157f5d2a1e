//! Reads YAML front matter as events, which keeps positions and every scalar's spelling:
//! `check: true` is a command and `sources: 007` a file stem.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle};

use super::document::{Document, Field, Lines, Problem, Value};
use super::{link, toml_front_matter};

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;

pub fn read(text: &str, lines: &Lines, allows_toml: bool, document: &mut Document) {
    match between(text, "+++", &["+++"]).filter(|_| allows_toml) {
        Some((toml, body_start)) => read_toml(text, lines, &toml, body_start, document),
        None => read_yaml(text, lines, document),
    }
    if document.body_start == 0 {
        document.problem = stranded_check(text);
    }
}

/// A `check` in an opening paragraph that starts like front matter but is read as prose.
fn stranded_check(text: &str) -> Option<Problem> {
    let mut lines = (1..).zip(text.lines().map(str::trim));
    lines
        .find(|(_, line)| !line.is_empty())
        .filter(|(_, line)| *line == "---")?;
    let mut paragraph = lines.take_while(|(_, line)| !matches!(*line, "" | "---"));
    let (line, _) = paragraph.find(|(_, line)| line.starts_with("check:"))?;
    Some(Problem {
        line,
        message: "this `check` is not read: front matter is `name: value` lines between two `---`"
            .to_owned(),
    })
}

fn read_toml(
    text: &str,
    lines: &Lines,
    toml: &Range<usize>,
    body_start: usize,
    document: &mut Document,
) {
    document.body_start = body_start;
    let fields = match toml.len() > MAX_BYTES {
        true => Err((toml.start, format!("it is over {} MiB", MAX_BYTES >> 20))),
        false => toml_front_matter::fields(text, toml, lines),
    };
    match fields {
        Ok(fields) => add_fields(text, lines, fields, toml.end, document),
        Err((offset, why)) => {
            document.problem = Some(Problem {
                line: lines.at(offset.min(toml.end.saturating_sub(1))),
                message: format!("the front matter is not valid TOML: {why}"),
            });
        }
    }
}

fn read_yaml(text: &str, lines: &Lines, document: &mut Document) {
    let Some((yaml, body_start)) = locate(text) else {
        return;
    };
    let mut reader = Reader {
        text,
        lines,
        yaml: yaml.clone(),
        fields: Vec::new(),
        open: Vec::new(),
        awaits_value: false,
        anchored: HashMap::new(),
        aliased_bytes: 0,
    };
    match reader.read() {
        // Prose between two rules at the top of a document is not front matter.
        Ok(false) => return,
        Ok(true) => {}
        Err((offset, why)) => {
            document.problem = Some(Problem {
                line: lines.at(offset.min(yaml.end.saturating_sub(1))),
                message: format!("the front matter is not valid YAML: {why}"),
            });
        }
    }
    document.body_start = body_start;
    add_fields(text, lines, reader.fields, yaml.end, document);
}

/// Each field comes with its first byte, and reaches to the next or to `end`.
fn add_fields(
    text: &str,
    lines: &Lines,
    fields: Vec<(usize, Field)>,
    end: usize,
    document: &mut Document,
) {
    let starts = fields.iter().map(|(start, _)| *start);
    let ends: Vec<_> = starts.skip(1).chain([end]).collect();
    for ((start, mut field), end) in fields.into_iter().zip(ends) {
        let length = without_trailing_comments(&text[start..end.max(start)]).len();
        let block = lines.block(text, start..start + length);
        field.lines = block.lines;
        // Without its `!`, the command would give the opposite verdict.
        if field.is_tagged && field.is_command() {
            field.values.clear();
            document.problem.get_or_insert(Problem {
                line: field.lines[0],
                message: "YAML drops the `!` that starts this command; put the command in quotes"
                    .to_owned(),
            });
        }
        link::in_field(&field, lines, &mut document.links);
        document.blocks.push(block);
        document.fields.push(field);
    }
}

/// The bytes of the YAML, and where the body starts.
pub fn locate(text: &str) -> Option<(Range<usize>, usize)> {
    between(text, "---", &["---", "..."])
}

fn between(text: &str, opener: &str, closers: &[&str]) -> Option<(Range<usize>, usize)> {
    let opening = text.len() - text.trim_ascii_start().len();
    let mut lines = text[opening..].split_inclusive('\n');
    let start = opening + lines.next().filter(|line| line.trim_end() == opener)?.len();
    let mut end = start;
    for line in lines {
        if closers.contains(&line.trim_ascii_end()) {
            return Some((start..end, end + line.len()));
        }
        end += line.len();
    }
    None
}

fn without_trailing_comments(mut source: &str) -> &str {
    while let Some((before, last)) = source.trim_ascii_end().rsplit_once('\n')
        && last.starts_with('#')
    {
        source = before;
    }
    source
}

#[derive(Clone, Copy, PartialEq)]
enum Collection {
    Mapping,
    /// A list, and its first byte.
    List(usize),
}

struct Reader<'a> {
    text: &'a str,
    lines: &'a Lines,
    yaml: Range<usize>,
    /// Each with its first byte.
    fields: Vec<(usize, Field)>,
    open: Vec<Collection>,
    awaits_value: bool,
    /// For each YAML anchor, its field and its first value there.
    anchored: HashMap<usize, (usize, usize)>,
    aliased_bytes: usize,
}

impl Reader<'_> {
    /// Whether the YAML is a mapping; or the offset of an error, and its cause.
    fn read(&mut self) -> Result<bool, (usize, String)> {
        let (source, base) = (&self.text[self.yaml.clone()], self.yaml.start);
        if source.len() > MAX_BYTES {
            return Err((base, format!("it is over {} MiB", MAX_BYTES >> 20)));
        }
        let offset = |marker: &Marker| {
            base + source.floor_char_boundary(marker.byte_offset().unwrap_or(marker.index()))
        };
        let mut names = HashSet::new();
        let mut repeated = None;
        for event in Parser::new_from_str(source) {
            let (event, span) = match event {
                Ok(event) => event,
                Err(_) if !starts_with_field(source) && self.fields.is_empty() => return Ok(false),
                Err(error) => {
                    // The field being read may have been cut short.
                    if let Some((_, field)) = self.fields.last_mut() {
                        field.values.clear();
                    }
                    return Err((offset(error.marker()), error.info()));
                }
            };
            let span = offset(&span.start)..offset(&span.end);
            let at = span.start;
            match event {
                Event::MappingStart { .. } if self.open.is_empty() => {
                    self.open.push(Collection::Mapping);
                }
                Event::Scalar { value, .. } if self.open.is_empty() => {
                    return Ok(matches!(&*value, "" | "~"));
                }
                Event::SequenceStart { .. } if self.open.is_empty() => return Ok(false),
                Event::Scalar { value, .. } if self.open.len() == 1 && !self.awaits_value => {
                    if !names.insert(value.clone()) {
                        repeated.get_or_insert((at, format!("`{value}` is given twice")));
                    }
                    self.start_field(value.into_owned(), at);
                }
                event => self.read_value(event, span).map_err(|why| (at, why))?,
            }
        }
        repeated.map_or(Ok(true), Err)
    }

    fn start_field(&mut self, name: String, start: usize) {
        let field = Field {
            name,
            lines: [self.lines.at(start); 2],
            values: Vec::new(),
            is_collection: false,
            is_tagged: false,
        };
        self.fields.push((start, field));
        self.awaits_value = true;
    }

    fn read_value(&mut self, event: Event, span: Range<usize>) -> Result<(), String> {
        if let (Some(id), Some((_, field))) = (event.anchor_id(), self.fields.last()) {
            let place = (self.fields.len() - 1, field.values.len());
            self.anchored.insert(id, place);
        }
        if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) {
            self.mark_tagged();
        }
        match event {
            Event::MappingStart { .. } => self.enter(Collection::Mapping)?,
            Event::SequenceStart { .. } => self.enter(Collection::List(span.start))?,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => drop(self.open.pop()),
            Event::Scalar { value, style, .. } => {
                let is_null = matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                if !(is_null && matches!(style, ScalarStyle::Plain { .. })) {
                    let value = self.unquoted_wikilink(&span).unwrap_or_else(|| Value {
                        text: value.into_owned(),
                        span,
                    });
                    self.push(value);
                }
            }
            Event::Alias { anchor_id, .. } => self.repeat(anchor_id, &span)?,
            _ => return Ok(()),
        }
        self.awaits_value &= self.open.len() > 1;
        Ok(())
    }

    fn mark_tagged(&mut self) {
        if let Some((_, field)) = self.fields.last_mut() {
            field.is_tagged = true;
        }
    }

    fn enter(&mut self, collection: Collection) -> Result<(), String> {
        if self.open.len() == MAX_DEPTH {
            return Err(format!("it is nested over {MAX_DEPTH} deep"));
        }
        self.open.push(collection);
        if let Some((_, field)) = self.fields.last_mut() {
            field.is_collection = true;
        }
        Ok(())
    }

    /// YAML reads `[[note]]` as a list in a list; its author meant a wikilink.
    fn unquoted_wikilink(&self, scalar: &Range<usize>) -> Option<Value> {
        let [.., Collection::List(outer), Collection::List(inner)] = self.open[..] else {
            return None;
        };
        let rest = self.text[outer..].strip_prefix("[[")?;
        let length = rest.find(['[', ']', '"', '\n'])?;
        let span = outer..outer + length + 4;
        (inner == outer + 1 && rest[length..].starts_with("]]") && span.contains(&scalar.start))
            .then(|| Value {
                text: self.text[span.clone()].to_owned(),
                span,
            })
    }

    fn push(&mut self, value: Value) {
        let in_mapping = self.open.iter().skip(1).any(|c| *c == Collection::Mapping);
        if let Some((_, field)) = self.fields.last_mut()
            && self.awaits_value
            && !in_mapping
            // A comma in an unquoted wikilink splits it into several scalars.
            && field.values.last().is_none_or(|last| last.span != value.span || last.text != value.text)
        {
            field.values.push(value);
        }
    }

    fn repeat(&mut self, anchor: usize, span: &Range<usize>) -> Result<(), String> {
        let Some(&(field, first)) = self.anchored.get(&anchor) else {
            return Ok(());
        };
        if self.fields[field].1.is_tagged {
            self.mark_tagged();
        }
        for index in first..self.fields[field].1.values.len() {
            let text = self.fields[field].1.values[index].text.clone();
            self.aliased_bytes += text.len() + 1;
            if self.aliased_bytes > MAX_BYTES {
                return Err(format!("its aliases repeat over {} MiB", MAX_BYTES >> 20));
            }
            let span = span.clone();
            self.push(Value { text, span });
        }
        Ok(())
    }
}

fn starts_with_field(yaml: &str) -> bool {
    let mut lines = yaml.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    let name = first.and_then(|line| line.split_once(':'));
    name.is_some_and(|(name, _)| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "-_".contains(c))
    })
}
