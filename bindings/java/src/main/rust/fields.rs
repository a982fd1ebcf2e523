//! Reads a Java object's fields by name. `java/consumer-rules.pro` keeps those names in an app that is shrunk.

use jni::Env;
use jni::JValueOwned;
use jni::objects::{JByteBuffer, JFloatArray, JIntArray, JObject, JObjectArray, JString};
use jni::signature::RuntimeFieldSignature;
use jni::strings::JNIString;

use super::Result;

/// More references than any one object has fields.
const REFERENCES: usize = 16;

pub struct Fields<'a, 'local> {
    env: &'a mut Env<'local>,
    object: &'a JObject<'a>,
}

/// Hands an object's fields to `reader`. The references that it makes end with it, since Android has room for few.
pub fn read<T>(env: &Env, object: &JObject, reader: impl FnOnce(&mut Fields) -> Result<T>) -> Result<T> {
    env.with_local_frame(REFERENCES, |env| reader(&mut Fields { env, object }))
}

impl<'local> Fields<'_, 'local> {
    fn get(&mut self, name: &str, signature: &str) -> Result<JValueOwned<'local>> {
        let signature = RuntimeFieldSignature::from_str(signature)?;
        Ok(self.env.get_field(self.object, JNIString::new(name), signature.field_signature())?)
    }

    pub fn int(&mut self, name: &str) -> Result<i32> {
        Ok(self.get(name, "I")?.i()?)
    }

    /// A negative number becomes one that is too large for any use.
    pub fn unsigned(&mut self, name: &str) -> Result<u32> {
        self.int(name).map(i32::cast_unsigned)
    }

    pub fn long(&mut self, name: &str) -> Result<i64> {
        Ok(self.get(name, "J")?.j()?)
    }

    pub fn float(&mut self, name: &str) -> Result<f32> {
        Ok(self.get(name, "F")?.f()?)
    }

    pub fn boolean(&mut self, name: &str) -> Result<bool> {
        Ok(self.get(name, "Z")?.z()?)
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        let object = self.get(name, "Ljava/lang/String;")?.l()?;
        let text = self.env.cast_local::<JString>(object)?;
        Ok((!text.is_null()).then(|| text.try_to_string(self.env)).transpose()?)
    }

    pub fn ints(&mut self, name: &str) -> Result<Vec<i32>> {
        let object = self.get(name, "[I")?.l()?;
        let array = self.env.cast_local::<JIntArray>(object)?;
        let mut elements = vec![0; array.len(self.env)?];
        array.get_region(self.env, 0, &mut elements)?;
        Ok(elements)
    }

    fn float_array(&mut self, name: &str) -> Result<JFloatArray<'local>> {
        let object = self.get(name, "[F")?.l()?;
        Ok(self.env.cast_local::<JFloatArray>(object)?)
    }

    pub fn floats<const N: usize>(&mut self, name: &str) -> Result<[f32; N]> {
        let mut elements = [0.0; N];
        self.float_array(name)?.get_region(self.env, 0, &mut elements)?;
        Ok(elements)
    }

    pub fn any_floats(&mut self, name: &str) -> Result<Option<Vec<f32>>> {
        let array = self.float_array(name)?;
        if array.is_null() {
            return Ok(None);
        }
        let mut elements = vec![0.0; array.len(self.env)?];
        array.get_region(self.env, 0, &mut elements)?;
        Ok(Some(elements))
    }

    /// The memory of a direct buffer, which lasts while this object has it.
    pub fn buffer(&mut self, name: &str) -> Result<*mut [u8]> {
        let object = self.get(name, "Ljava/nio/ByteBuffer;")?.l()?;
        memory(self.env, &self.env.cast_local::<JByteBuffer>(object)?)
    }

    /// A field whose class is in the package `glownet`, unless it is null.
    pub fn optional<T>(
        &mut self,
        name: &str,
        class: &str,
        reader: impl FnOnce(&mut Fields) -> Result<T>,
    ) -> Result<Option<T>> {
        let object = self.get(name, &format!("Lglownet/{class};"))?.l()?;
        (!object.is_null()).then(|| read(self.env, &object, reader)).transpose()
    }

    pub fn object<T>(&mut self, name: &str, class: &str, reader: impl FnOnce(&mut Fields) -> Result<T>) -> Result<T> {
        self.optional(name, class, reader)?.ok_or_else(|| crate::capi::null(name).into())
    }

    /// An array of such objects.
    pub fn each<T>(
        &mut self,
        name: &str,
        class: &str,
        mut reader: impl FnMut(&mut Fields) -> Result<T>,
    ) -> Result<Vec<T>> {
        let object = self.get(name, &format!("[Lglownet/{class};"))?.l()?;
        let array = self.env.cast_local::<JObjectArray>(object)?;
        let mut values = Vec::new();
        for index in 0..array.len(self.env)? {
            let element = array.get_element(self.env, index)?;
            values.push(read(self.env, &element, &mut reader)?);
            self.env.delete_local_ref(element);
        }
        Ok(values)
    }
}

/// All of a direct buffer.
pub fn memory(env: &Env, buffer: &JByteBuffer) -> Result<*mut [u8]> {
    let length = env.get_direct_buffer_capacity(buffer)?;
    // An empty buffer need not have an address.
    let start = if length == 0 { std::ptr::dangling_mut() } else { env.get_direct_buffer_address(buffer)? };
    Ok(std::ptr::slice_from_raw_parts_mut(start, length))
}
