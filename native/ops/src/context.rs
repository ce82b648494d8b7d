use std::any::Any;
use std::collections::HashMap;

use workcell_protocol::Fault;

/// Memory that counts against the guest until this is dropped.
pub type Reservation = Box<dyn Any>;

/// The guest's memory and time.
pub trait Budget {
    /// Call this before allocating anything whose size the guest chose.
    fn reserve(&self, bytes: usize) -> Result<Reservation, Fault>;

    /// Fails once the guest has been told to stop. Long work calls it every few milliseconds.
    fn checkpoint(&self) -> Result<(), Fault>;
}

/// State that outlives one op, such as a hash or a compressor. What is left goes with the isolate.
#[derive(Default)]
pub struct Resources {
    by_id: HashMap<u32, (Box<dyn Any>, Reservation)>,
    last_id: u32,
}

pub struct Context<'a> {
    pub budget: &'a dyn Budget,
    pub resources: &'a mut Resources,
}

impl Context<'_> {
    /// Keeps `resource` and gives its id. `heap_bytes` is what it holds besides itself.
    pub fn open<T: Any>(&mut self, resource: T, heap_bytes: usize) -> Result<u32, Fault> {
        const SLOT_BYTES: usize = 128;
        let reservation = self.budget.reserve(heap_bytes.saturating_add(size_of::<T>() + SLOT_BYTES))?;
        let resources = &mut *self.resources;
        resources.last_id = resources.last_id.wrapping_add(1);
        resources.by_id.insert(resources.last_id, (Box::new(resource), reservation));
        Ok(resources.last_id)
    }

    pub fn get<T: Any>(&mut self, id: u32) -> Result<&mut T, Fault> {
        let resource = self.resources.by_id.get_mut(&id).and_then(|slot| slot.0.downcast_mut());
        resource.ok_or_else(|| Fault::new("ERR_INVALID_STATE", "The object has already been closed"))
    }

    /// False if it was closed already.
    pub fn close(&mut self, id: u32) -> bool {
        self.resources.by_id.remove(&id).is_some()
    }
}
