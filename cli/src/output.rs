//! Standard output, standard error, and the files of lines that commands write.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use farfield_loader::{Archive, ErrorKind, Replacement, display_name, is_address};
use serde::Serialize;

use crate::failure::{Failure, Result};

/// Where a command's result goes.
#[derive(Clone, Copy)]
pub struct Console {
    json: bool,
    /// Standard output is taken by lines of JSON, so the summary goes to standard error.
    displaced: bool,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, displaced: false }
    }

    /// Prints `result` as JSON or as text.
    pub fn show(self, result: &(impl Serialize + Display)) -> Result {
        let text = match self.json {
            true => serde_json::to_string(result).map_err(Failure::new)? + "\n",
            false => printable(&result.to_string()),
        };
        if self.displaced {
            _ = io::stderr().write_all(text.as_bytes());
            return Ok(());
        }
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
        written.map_err(|error| cannot_write(Path::new(STDOUT), error))
    }

    /// Starts the file that `flag` names, which must not be the archive being read.
    pub fn lines(&mut self, flag: &str, path: &Path, archive: &Path) -> Result<Lines> {
        if path != Path::new("-") {
            refuse_same_file(archive, path)?;
            refuse_source_or_binary(path)?;
            return Lines::create(path).map_err(|error| cannot_write(path, error));
        }
        if self.json {
            return Err(Failure::usage(format_args!(
                "`{flag} -` and --json would both write to standard output; give {flag} a file"
            )));
        }
        self.displaced = true;
        Ok(Lines::to(Path::new(STDOUT), Sink::Stream(Box::new(io::stdout()))))
    }
}

const STDOUT: &str = "standard output";

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn note(label: &str, message: &str) {
    _ = writeln!(io::stderr(), "{label}: {}", printable(&discreet(message)));
}

/// Takes the secrets out of any address of the command line that `text` quotes.
pub fn discreet(text: &str) -> String {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    arguments.fold(text.to_owned(), |text, argument| {
        let flagged = argument.strip_prefix("--").and_then(|flag| flag.split_once('='));
        let value = flagged.map_or(&*argument, |(_, value)| value);
        if is_address(value) { text.replace(value, &display_name(value)) } else { text }
    })
}

/// Keeps names that come from files from steering the terminal.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::at(path, format_args!("cannot write: {error}"))
}

/// Fails if writing `output` would destroy `input`, by whatever path or link.
pub fn refuse_same_file(input: &Path, output: &Path) -> Result {
    // Comparing opens both, which would wait for ever on a named pipe.
    if input.is_file()
        && output.is_file()
        && same_file::is_same_file(input, output).unwrap_or(false)
    {
        return Err(Failure::at(output, "this is the input; give the output another name"));
    }
    Ok(())
}

/// Fails if writing an archive to `output` would destroy a file of another kind, such as a scene.
/// One that is named as an archive may be damaged in any way.
pub fn refuse_foreign_file(output: &Path) -> Result {
    if !has_extension(output, &["pack", "pak", "patch"])
        && output.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
        && Archive::open(output).is_err_and(|error| error.kind() == ErrorKind::NotAnArchive)
    {
        let why = "this is not an archive, so it is left alone; give the output another name";
        return Err(Failure::at(output, why));
    }
    Ok(())
}

/// Fails if writing text to `output` would destroy an archive, a save or what is cooked, as it
/// would in `inspect --actors a.pack b.pack`.
fn refuse_source_or_binary(output: &Path) -> Result {
    const SOURCES: &[&str] = &["gltf", "toml", "tmx", "tmj", "tsx", "tsj", "tx", "tj", "world"];
    let is_binary = || {
        let mut start = Vec::new();
        _ = File::open(output).and_then(|file| file.take(4096).read_to_end(&mut start));
        start.contains(&0)
    };
    if output.is_file() && (has_extension(output, SOURCES) || is_binary()) {
        let why = "this is not a report, so it is left alone; give the output another name";
        return Err(Failure::at(output, why));
    }
    Ok(())
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|found| known.iter().any(|one| found.eq_ignore_ascii_case(one)))
}

/// A JSON Lines output. An earlier file stays intact until [`finish`](Self::finish).
pub struct Lines {
    path: PathBuf,
    writer: BufWriter<Sink>,
}

enum Sink {
    /// A pipe or a device, which cannot be replaced.
    Stream(Box<dyn Write>),
    /// A draft with no name, so that even a killed run leaves nothing behind.
    Draft { file: File, target: PathBuf },
}

impl Lines {
    fn to(path: &Path, sink: Sink) -> Self {
        Self { path: path.into(), writer: BufWriter::with_capacity(1 << 16, sink) }
    }

    fn create(path: &Path) -> io::Result<Self> {
        // These may lead to a regular file that the shell has open.
        let descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|at| path.starts_with(at));
        if descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            let stream = File::options().append(true).open(path)?;
            return Ok(Self::to(path, Sink::Stream(Box::new(stream))));
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let file = tempfile::tempfile_in(folder_of(&target))?;
        Ok(Self::to(path, Sink::Draft { file, target }))
    }

    /// Whether the lines may be going to the terminal, where a bar would tear them.
    pub fn is_stream(&self) -> bool {
        matches!(self.writer.get_ref(), Sink::Stream(_))
    }

    pub fn write(&mut self, line: &impl Serialize) -> Result {
        serde_json::to_writer(&mut self.writer, line)
            .map_err(io::Error::from)
            .and_then(|()| self.writer.write_all(b"\n"))
            .map_err(|error| cannot_write(&self.path, error))
    }

    /// For a file that is not all lines of JSON.
    pub fn text(&mut self, text: &str) -> Result {
        self.writer.write_all(text.as_bytes()).map_err(|error| cannot_write(&self.path, error))
    }

    pub fn finish(self) -> Result {
        let sink = self.writer.into_inner().map_err(io::IntoInnerError::into_error);
        sink.and_then(Sink::commit).map_err(|error| cannot_write(&self.path, error))
    }
}

impl Sink {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::Draft { file, .. } => file,
        }
    }

    fn commit(mut self) -> io::Result<()> {
        self.flush()?;
        let Self::Draft { mut file, target } = self else { return Ok(()) };
        let mut whole = Replacement::create(target)?;
        file.rewind()?;
        io::copy(&mut file, &mut whole)?;
        whole.commit()
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

fn folder_of(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}
