//! The programs and weights that a network keeps from one plan to the next.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::rc::Rc;

use super::Gl;
use super::buffer::Buffer;
use super::program::Program;
use super::texture::Texture;
use crate::base::cache::Cache;
use crate::base::error::Result;
use crate::plan;
use crate::plan::Weights;

#[derive(Default)]
pub(crate) struct Resources {
    pub(super) programs: HashMap<String, Rc<Program>>,
    textures: HashMap<Weights, Rc<Texture>>,
    buffers: HashMap<Weights, Rc<Buffer>>,
    /// Textures of the previous plan that the next one is about to reuse.
    pub(super) recycled: Vec<Rc<Texture>>,
}

fn get_or_create<K: Hash + Eq, V>(
    map: &mut HashMap<K, Rc<V>>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<Rc<V>> {
    Ok(match map.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(Rc::new(make()?)).clone(),
    })
}

impl Resources {
    /// Returns a program for each, and starts compiling and linking those that are new. It does not wait.
    pub(super) fn start_programs(
        &mut self,
        gl: &Rc<Gl>,
        programs: &[plan::Program],
        cache: Option<&Cache>,
    ) -> Result<Vec<Rc<Program>>> {
        let programs = programs.iter().map(|program| {
            get_or_create(&mut self.programs, program.source.text().to_owned(), || {
                Program::for_plan(gl, program, cache)
            })
        });
        let programs = programs.collect::<Result<Vec<_>>>()?;
        programs.iter().for_each(|program| program.link());
        Ok(programs)
    }

    pub(super) fn lacks_constant(&self, texture: &plan::Texture) -> bool {
        texture.contents.as_ref().is_some_and(|contents| !self.textures.contains_key(contents))
    }

    pub(super) fn lacks_buffer(&self, contents: &Weights) -> bool {
        !self.buffers.contains_key(contents)
    }

    /// Returns a texture for a plan. One with constant contents is cached, and any other is recycled or new.
    pub(super) fn texture(&mut self, gl: &Rc<Gl>, texture: &plan::Texture) -> Result<Rc<Texture>> {
        let make = || Texture::new(gl, texture.spec);
        let Some(contents) = &texture.contents else {
            let recycled = self.recycled.iter().position(|old| old.spec == texture.spec);
            return recycled.map_or_else(|| make().map(Rc::new), |index| Ok(self.recycled.swap_remove(index)));
        };
        get_or_create(&mut self.textures, contents.clone(), || make().inspect(|new| new.fill(Some(&contents.words()))))
    }

    pub(super) fn buffer(&mut self, gl: &Rc<Gl>, contents: &Weights) -> Result<Rc<Buffer>> {
        get_or_create(&mut self.buffers, contents.clone(), || {
            Buffer::constant(gl, glow::UNIFORM_BUFFER, &contents.words())
        })
    }

    /// Frees the constants that only an earlier plan used, such as those computed from its shapes.
    pub(super) fn free_unused_constants(&mut self) {
        self.textures.retain(|_, texture| Rc::strong_count(texture) > 1);
        self.buffers.retain(|_, buffer| Rc::strong_count(buffer) > 1);
    }

    /// Frees everything that a failed call may have left half made.
    pub fn keep_only_linked_programs(&mut self) {
        self.programs.retain(|_, program| program.has_linked());
        self.recycled.clear();
        self.textures.clear();
        self.buffers.clear();
    }

    /// A new set of resources that shares only these programs.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn with_the_same_programs(&self) -> Self {
        Self { programs: self.programs.clone(), ..Self::default() }
    }
}
