//! The six files, written in the order of the jobs, whichever ends first.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::rows::TABLES;
use super::{Rows, Settings, TidyError};

pub(crate) struct Files {
    files: Vec<(PathBuf, File)>,
    written: usize,
    waiting: BTreeMap<usize, Rows>,
}

impl Files {
    pub(crate) fn paths(directory: &Path) -> [PathBuf; 6] {
        TABLES.map(|name| directory.join(name))
    }

    pub(crate) fn create(directory: &Path, settings: &Settings) -> Result<Self, TidyError> {
        fs::create_dir_all(directory).map_err(|error| TidyError::Write(directory.into(), error))?;
        let create = |path: PathBuf| match File::create(&path) {
            Ok(file) => Ok((path, file)),
            Err(error) => Err(TidyError::Write(path, error)),
        };
        let files = Self::paths(directory).into_iter().map(create);
        let mut files = Self {
            files: files.collect::<Result<_, _>>()?,
            written: 0,
            waiting: BTreeMap::new(),
        };
        files.write(Rows::headers(settings))?;
        Ok(files)
    }

    pub(crate) fn add(&mut self, job: usize, rows: Rows) -> Result<(), TidyError> {
        self.waiting.insert(job, rows);
        while let Some(rows) = self.waiting.remove(&self.written) {
            self.write(rows)?;
            self.written += 1;
        }
        Ok(())
    }

    fn write(&mut self, rows: Rows) -> Result<(), TidyError> {
        for ((path, file), text) in self.files.iter_mut().zip(rows.0) {
            (file.write_all(&text)).map_err(|error| TidyError::Write(path.clone(), error))?;
        }
        Ok(())
    }
}
