//! Reading a request's body as a form, into `$_POST` and `$_FILES`.

use howdah_runtime::ini::parse_quantity;

use super::multipart::{self, Part, Parts};
use super::request::{self, IsBodyConsumed};
use super::{Request, uploads};
use crate::common::*;
use crate::url::variables::Variables;

const URL_ENCODED: &[u8] = b"application/x-www-form-urlencoded";
const MULTIPART: &[u8] = b"multipart/form-data";

/// The settings of the same names.
#[derive(Clone, Copy)]
pub struct FormLimits {
    post_max_size: i64,
    pub upload_max_filesize: i64,
    max_input_vars: i64,
    max_file_uploads: i64,
    max_multipart_body_parts: i64,
}

impl FormLimits {
    pub fn of_settings(vm: &Vm) -> Self {
        Self {
            post_max_size: vm.ini.int("post_max_size"),
            upload_max_filesize: vm.ini.int("upload_max_filesize"),
            max_input_vars: vm.ini.int("max_input_vars"),
            max_file_uploads: vm.ini.int("max_file_uploads"),
            max_multipart_body_parts: vm.ini.int("max_multipart_body_parts"),
        }
    }

    fn named(&mut self, name: &[u8]) -> Option<&mut i64> {
        match &name.to_ascii_lowercase()[..] {
            b"post_max_size" => Some(&mut self.post_max_size),
            b"upload_max_filesize" => Some(&mut self.upload_max_filesize),
            b"max_input_vars" => Some(&mut self.max_input_vars),
            b"max_file_uploads" => Some(&mut self.max_file_uploads),
            b"max_multipart_body_parts" => Some(&mut self.max_multipart_body_parts),
            _ => None,
        }
    }

    fn most_parts(&self) -> i64 {
        match self.max_multipart_body_parts {
            ..0 => self.max_input_vars.saturating_add(self.max_file_uploads),
            most => most,
        }
    }
}

pub struct Form {
    pub fields: Variables,
    pub files: Variables,
    /// What was wrong with it, in PHP's words.
    pub complaints: Vec<String>,
    pub limits: FormLimits,
    /// From a field named `MAX_FILE_SIZE`, which limits the files after it.
    pub max_file_size: i64,
    /// How many parts had a file's name.
    pub file_count: i64,
    /// How many files had no field's name, and were numbered instead.
    pub unnamed_count: i64,
}

/// A `Content-Type` without its parameters, in lower case.
fn media_type(content_type: &[u8]) -> Vec<u8> {
    content_type.split(|byte| b";, ".contains(byte)).next().unwrap_or_default().to_ascii_lowercase()
}

impl Form {
    /// A body of any other type than a form's gives an empty one.
    pub fn read(vm: &mut Vm, request: &Request, limits: FormLimits) -> Result<Self> {
        let mut form = Self {
            fields: Variables::new(vm),
            files: Variables::new(vm),
            complaints: Vec::new(),
            limits,
            max_file_size: 0,
            file_count: 0,
            unnamed_count: 0,
        };
        form.fields.most_vars = limits.max_input_vars;
        let length = request.header("Content-Length").map_or(0, ops::str_to_int).max(request.body.len() as i64);
        let limit = limits.post_max_size;
        if limit > 0 && length > limit {
            form.complaints.push(format!("POST Content-Length of {length} bytes exceeds the limit of {limit} bytes"));
            return Ok(form);
        }
        let content_type = request.header("Content-Type").unwrap_or_default();
        match &media_type(content_type)[..] {
            URL_ENCODED => {
                vm.reserve(request.body.len(), 1)?;
                form.fields.add_encoded(&request.body, b"&");
            }
            MULTIPART => match multipart::boundary(content_type) {
                Ok(boundary) => form.add_parts(vm, Parts::new(&request.body, boundary))?,
                Err(complaint) => form.complaints.push(complaint.to_owned()),
            },
            _ => {}
        }
        form.complaints.splice(0..0, form.fields.complaints(vm));
        Ok(form)
    }

    fn add_parts(&mut self, vm: &mut Vm, parts: Parts) -> Result<()> {
        vm.extension::<IsBodyConsumed>().0 = true;
        let most_parts = self.limits.most_parts();
        for (part, number) in parts.zip(1..) {
            if number > most_parts {
                self.complaints.push(format!(
                    "Multipart body parts limit exceeded {most_parts}. \
                     To increase the limit change max_multipart_body_parts in php.ini."
                ));
                break;
            }
            match (&part.name, &part.file_name) {
                (Some(name), None) => self.add_field(vm, name, &part)?,
                (_, Some(file_name)) => self.add_file(vm, file_name, &part)?,
                (None, None) => {
                    self.complaints.push("File Upload Mime headers garbled".to_owned());
                    break;
                }
            }
        }
        Ok(())
    }

    fn add_field(&mut self, vm: &mut Vm, name: &[u8], part: &Part) -> Result<()> {
        if self.fields.admit() {
            vm.reserve(part.contents.len(), 1)?;
            self.fields.set(name, part.contents.into());
        }
        if name.eq_ignore_ascii_case(b"MAX_FILE_SIZE") {
            self.max_file_size = ops::str_to_int(part.contents);
        }
        Ok(())
    }

    fn add_file(&mut self, vm: &mut Vm, file_name: &[u8], part: &Part) -> Result<()> {
        const TOO_MANY: &str = "Maximum number of allowable file uploads has been exceeded";
        if !vm.ini.flag("file_uploads") {
            return Ok(());
        }
        if self.file_count >= self.limits.max_file_uploads {
            if !self.complaints.iter().any(|complaint| complaint == TOO_MANY) {
                self.complaints.push(TOO_MANY.to_owned());
            }
            return Ok(());
        }
        self.file_count += i64::from(!file_name.is_empty());
        uploads::receive(vm, self, file_name, part)
    }
}

#[builtin]
fn request_parse_body(vm: &mut Vm, options: Option<&Array>) -> Result<Array> {
    const FAILURE: &str = "RequestParseBodyException";
    let mut limits = FormLimits::of_settings(vm);
    for (key, value) in options.into_iter().flatten() {
        let Key::Str(name) = key else {
            return Err(vm.throw("ValueError", "Invalid integer key in $options argument"));
        };
        let Some(limit) = limits.named(name) else {
            return Err(vm.throw("ValueError", format!("Invalid key \"{name}\" in $options argument")));
        };
        *limit = match value.read().view() {
            View::Int(int) => int,
            View::Str(text) => parse_quantity(text),
            _ => {
                let problem = format!("Invalid {} value in $options argument", vm.type_name(&value.read()));
                return Err(vm.throw("ValueError", problem));
            }
        };
    }
    let request = request::current(vm);
    let Some(content_type) = request.header("Content-Type") else {
        return Err(vm.throw(FAILURE, "Request does not provide a content type"));
    };
    let media_type = media_type(content_type);
    if media_type != URL_ENCODED && media_type != MULTIPART {
        return Err(vm.throw(FAILURE, format!("Content-Type \"{}\" is not supported", lossy(&media_type))));
    }
    if vm.extension::<IsBodyConsumed>().0 {
        return Ok(list![Array::new(), Array::new()]);
    }
    let form = Form::read(vm, &request, limits)?;
    match form.complaints.first() {
        Some(complaint) => Err(vm.throw(FAILURE, complaint)),
        None => Ok(list![form.fields.array, form.files.array]),
    }
}
