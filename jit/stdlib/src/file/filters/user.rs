//! Filters that are objects of the program's classes, and the buckets that they work on.

use std::cell::RefCell;
use std::collections::VecDeque;

use howdah_runtime::object::Access;

use super::{Buckets, End, Filter, Flush, PSFS_FEED_ME, PSFS_PASS_ON, Verdict};
use crate::common::*;
use crate::file::stream::Stream;
use crate::file::wrappers::user::Instance;

struct UserFilter(Instance);

/// A list of buckets, as a filter is given two of.
#[derive(Default)]
struct Brigade(RefCell<VecDeque<Rc<Bucket>>>);

struct Bucket(RefCell<Str>);

impl Native for Brigade {
    fn resource_kind(&self) -> &'static str {
        "userfilter.bucket brigade"
    }
}

impl Native for Bucket {
    fn resource_kind(&self) -> &'static str {
        "userfilter.bucket"
    }
}

pub fn create(vm: &mut Vm, class: &Str, name: &[u8], params: Option<&Value>) -> Result<Option<Rc<dyn Filter>>> {
    let Some(class) = vm.find_class(class, true)? else {
        let name = lossy(name);
        return vm
            .fail_with(format!("User-filter \"{name}\" requires class \"{class}\", but that class is not defined"));
    };
    let instance = Instance::of(vm.instantiate(&class)?);
    instance.set(vm, "filtername", name)?;
    if let Some(params) = params {
        instance.set(vm, "params", params.clone())?;
    }
    let is_refused = instance.try_call(vm, "onCreate", [])?.is_some_and(|result| result.as_bool() == Some(false));
    Ok(if is_refused { None } else { Some(Rc::new(UserFilter(instance))) })
}

impl UserFilter {
    /// Runs `filter`. The object knows its stream only meanwhile, as it would otherwise keep that open.
    fn call(&self, vm: &mut Vm, stream: &Stream, args: [Value; 4]) -> Result<Option<Value>> {
        let object = self.0.object();
        let scope = Some(vm.class_of(object).id);
        let cell = |vm: &Vm| vm.plain_prop_cell_from(scope, object, &"stream".into()).flatten();
        if cell(vm).is_some() {
            self.0.set(vm, "stream", stream.resource().map_or(Value::NULL, Value::from))?;
        }
        stream.running_filters.update(|count| count + 1);
        let result = self.0.try_call(vm, "filter", args);
        stream.running_filters.update(|count| count - 1);
        if cell(vm).is_some_and(|cell| cell.get().as_resource().is_some()) {
            vm.set_declared_prop(object, "stream", Value::NULL);
        }
        result
    }
}

impl Filter for UserFilter {
    fn apply(&self, vm: &mut Vm, stream: &Stream, input: Buckets, flush: Flush) -> Result<(Verdict, usize)> {
        let input =
            Rc::new(Brigade(RefCell::new(input.into_iter().map(|data| Rc::new(Bucket(data.into()))).collect())));
        let output = Rc::new(Brigade::default());
        let consumed = Ref::new(0.into());
        let [from, to] = [&input, &output].map(|brigade| Value::from(vm.new_resource(brigade.clone())));
        let result = self.call(vm, stream, [from, to, (&consumed).into(), (flush == Flush::Closing).into()])?;
        if result.is_none() {
            vm.warn_here("Failed to call filter function")?;
        }
        if !input.0.take().is_empty() {
            vm.warn_here("Unprocessed filter buckets remaining on input brigade")?;
        }
        let verdict = match vm.to_int(&result.unwrap_or(Value::NULL))? {
            PSFS_PASS_ON => Verdict::PassOn(output.0.take().iter().map(|bucket| bucket.0.borrow().clone()).collect()),
            PSFS_FEED_ME => Verdict::FeedMe,
            _ => Verdict::Fatal,
        };
        Ok((verdict, span::to_size(vm.to_int(&consumed.get())?)))
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.0.try_call(vm, "onClose", []).map(drop)
    }
}

fn brigade_of(vm: &mut Vm, resource: &Resource) -> Result<Rc<Brigade>> {
    let problem = "supplied resource is not a valid userfilter.bucket brigade resource";
    resource.native().ok_or_else(|| vm.throw_here("TypeError", problem))
}

fn object_for(vm: &mut Vm, bucket: Rc<Bucket>) -> Result<Object> {
    let class = vm.require_class(b"StreamBucket")?;
    let object = vm.instantiate(&class)?;
    let data = bucket.0.borrow().clone();
    let resource = vm.new_resource(bucket);
    vm.set_declared_prop(&object, "bucket", resource.into());
    vm.set_declared_prop(&object, "datalen", data.len().into());
    vm.set_declared_prop(&object, "dataLength", data.len().into());
    vm.set_declared_prop(&object, "data", data.into());
    Ok(object)
}

#[builtin("stream_bucket_make_writeable", returns = "?StreamBucket")]
fn stream_bucket_make_writeable(vm: &mut Vm, brigade: &Resource) -> Result<Nullable<Object>> {
    let bucket = brigade_of(vm, brigade)?.0.borrow_mut().pop_front();
    bucket.map(|bucket| object_for(vm, bucket)).transpose().map(Nullable)
}

#[builtin("stream_bucket_new", returns = "StreamBucket")]
fn stream_bucket_new(vm: &mut Vm, _stream: Rc<Stream>, buffer: &Str) -> Result<Object> {
    object_for(vm, Rc::new(Bucket(buffer.clone().into())))
}

/// Puts a bucket in a brigade, with the data that its object now has.
fn add_bucket(vm: &mut Vm, brigade: &Resource, object: &Object, end: End) -> Result<()> {
    let mut property = |name: &str| {
        let step = vm.get_prop(object, &name.into(), &Access::from_scope(None), true)?;
        vm.finish(step)
    };
    let (resource, data) = (property("bucket")?, property("data")?);
    let brigade = brigade_of(vm, brigade)?;
    let Some(bucket) = resource.as_resource().and_then(Resource::native::<Bucket>) else {
        return Err(vm.throw_here("TypeError", "supplied argument is not a valid userfilter.bucket resource"));
    };
    if let Ok(data) = data.into_str() {
        bucket.0.replace(data);
    }
    let mut buckets = brigade.0.borrow_mut();
    // Only a bucket that has other owners than its resource and this function can be there already.
    if Rc::strong_count(&bucket) > 2 {
        buckets.retain(|other| !Rc::ptr_eq(other, &bucket));
    }
    match end {
        End::Front => buckets.push_front(bucket),
        End::Back => buckets.push_back(bucket),
    }
    Ok(())
}

#[builtin]
fn stream_bucket_append(vm: &mut Vm, brigade: &Resource, #[typed("StreamBucket")] bucket: &Object) -> Result<()> {
    add_bucket(vm, brigade, bucket, End::Back)
}

#[builtin]
fn stream_bucket_prepend(vm: &mut Vm, brigade: &Resource, #[typed("StreamBucket")] bucket: &Object) -> Result<()> {
    add_bucket(vm, brigade, bucket, End::Front)
}
