use bytemuck::Pod;
use memmap2::MmapMut;
use std::{
    io,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

/// A zeroed, page-aligned array, on huge pages where the system has them. Random access to a large
/// table is otherwise bound by address translation.
pub struct HugePageBuffer<T> {
    mapping: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> HugePageBuffer<T> {
    pub fn zeroed(length: usize) -> io::Result<Self> {
        let mapping = MmapMut::map_anon(length.saturating_mul(size_of::<T>()))?;
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        Ok(Self { mapping, element: PhantomData })
    }
}

impl<T: Pod> Deref for HugePageBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.mapping)
    }
}

impl<T: Pod> DerefMut for HugePageBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.mapping)
    }
}
