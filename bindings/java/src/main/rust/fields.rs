//! Reads a Java object's fields by name. `consumer-rules.pro` stops Android's shrinker from renaming them.

use jni::objects::{JByteArray, JByteBuffer, JFloatArray, JIntArray, JObject, JObjectArray, JString};
use jni::signature::RuntimeFieldSignature;
use jni::strings::JNIString;
use jni::{Env, JValueOwned, jni_sig, jni_str};

use crate::call::{Failure, Result, invalid};
use crate::enums::JavaEnum;

/// The local references that reading one object may make: one for each field that is an object, and two for an enum.
const REFERENCES: usize = 32;

pub struct Fields<'a, 'local> {
    env: &'a mut Env<'local>,
    object: &'a JObject<'a>,
}

/// Hands an object's fields to `reader`. The local references that it makes are freed when it returns, because
/// Android limits their number.
pub fn read<T>(env: &Env, object: &JObject, reader: impl FnOnce(&mut Fields) -> Result<T>) -> Result<T> {
    env.with_local_frame(REFERENCES, |env| reader(&mut Fields { env, object }))
}

/// [`read`] for each element of an array.
pub fn read_each<T>(
    env: &mut Env,
    array: &JObjectArray,
    mut reader: impl FnMut(&mut Fields) -> Result<T>,
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for index in 0..array.len(env)? {
        let element = array.get_element(env, index)?;
        values.push(read(env, &element, &mut reader)?);
        env.delete_local_ref(element);
    }
    Ok(values)
}

impl<'local> Fields<'_, 'local> {
    fn get(&mut self, name: &str, signature: &str) -> Result<JValueOwned<'local>> {
        let signature = RuntimeFieldSignature::from_str(signature)?;
        Ok(self.env.get_field(self.object, JNIString::new(name), signature.field_signature())?)
    }

    pub fn int(&mut self, name: &str) -> Result<i32> {
        Ok(self.get(name, "I")?.i()?)
    }

    /// A negative number wraps around to a huge one, which the library then refuses as a size or an index.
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

    /// A `Boolean`, or `None` for null.
    pub fn optional_boolean(&mut self, name: &str) -> Result<Option<bool>> {
        let boxed = self.get(name, "Ljava/lang/Boolean;")?.l()?;
        if boxed.is_null() {
            return Ok(None);
        }
        Ok(Some(self.env.call_method(&boxed, jni_str!("booleanValue"), jni_sig!("()Z"), &[])?.z()?))
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        let object = self.get(name, "Ljava/lang/String;")?.l()?;
        let text = self.env.cast_local::<JString>(object)?;
        Ok((!text.is_null()).then(|| text.try_to_string(self.env)).transpose()?)
    }

    /// An array of strings, or `None` for null.
    pub fn texts(&mut self, name: &str) -> Result<Option<Vec<String>>> {
        let object = self.get(name, "[Ljava/lang/String;")?.l()?;
        if object.is_null() {
            return Ok(None);
        }
        let array = self.env.cast_local::<JObjectArray>(object)?;
        let mut texts = Vec::new();
        for index in 0..array.len(self.env)? {
            let element = array.get_element(self.env, index)?;
            let text = self.env.cast_local::<JString>(element)?;
            texts.push(text.try_to_string(self.env)?);
            self.env.delete_local_ref(text);
        }
        Ok(Some(texts))
    }

    /// The name of the constant in a field whose class is an enum in the package `glownet`, or `None` for null.
    pub fn constant_name(&mut self, name: &str, class: &str) -> Result<Option<String>> {
        let constant = self.get(name, &format!("Lglownet/{class};"))?.l()?;
        if constant.is_null() {
            return Ok(None);
        }
        let text = self.env.call_method(&constant, jni_str!("name"), jni_sig!("()Ljava/lang/String;"), &[])?.l()?;
        Ok(Some(self.env.cast_local::<JString>(text)?.try_to_string(self.env)?))
    }

    /// The Rust value of a field that holds an enum, or `None` for null.
    pub fn constant<T: Copy + PartialEq + std::fmt::Debug>(
        &mut self,
        name: &str,
        java_enum: &JavaEnum<T>,
    ) -> Result<Option<T>> {
        self.constant_name(name, java_enum.class)?.map(|constant| java_enum.value(&constant)).transpose()
    }

    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        let object = self.get(name, "[B")?.l()?;
        let array = self.env.cast_local::<JByteArray>(object)?;
        Ok(self.env.convert_byte_array(&array)?)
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

    /// An array of `N` floats, or `None` for null.
    pub fn floats<const N: usize>(&mut self, name: &str) -> Result<Option<[f32; N]>> {
        let wrong_length = |_| invalid(format!("{name} must have {N} numbers"));
        self.any_floats(name)?.map(|elements| elements.try_into().map_err(wrong_length)).transpose()
    }

    /// An array of floats of any length, or `None` for null.
    pub fn any_floats(&mut self, name: &str) -> Result<Option<Vec<f32>>> {
        let array = self.float_array(name)?;
        if array.is_null() {
            return Ok(None);
        }
        let mut elements = vec![0.0; array.len(self.env)?];
        array.get_region(self.env, 0, &mut elements)?;
        Ok(Some(elements))
    }

    /// The memory of a direct buffer. It is valid while the object refers to the buffer.
    pub fn buffer(&mut self, name: &str) -> Result<*mut [u8]> {
        let object = self.get(name, "Ljava/nio/ByteBuffer;")?.l()?;
        memory(self.env, &self.env.cast_local::<JByteBuffer>(object)?)
    }

    /// Hands `reader` a field whose class is in the package `glownet`. It gives `None` if the field is null.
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
        self.optional(name, class, reader)?.ok_or_else(|| null(name))
    }

    /// Hands `reader` each element of an array whose class is in the package `glownet`.
    pub fn each<T>(&mut self, name: &str, class: &str, reader: impl FnMut(&mut Fields) -> Result<T>) -> Result<Vec<T>> {
        let object = self.get(name, &format!("[Lglownet/{class};"))?.l()?;
        let array = self.env.cast_local::<JObjectArray>(object)?;
        read_each(self.env, &array, reader)
    }
}

pub fn null(name: &str) -> Failure {
    invalid(format!("{name} is null"))
}

/// The memory of a direct buffer, from its start to its capacity.
pub fn memory(env: &Env, buffer: &JByteBuffer) -> Result<*mut [u8]> {
    let length = env.get_direct_buffer_capacity(buffer)?;
    // An empty buffer need not have an address.
    let start = if length == 0 { std::ptr::dangling_mut() } else { env.get_direct_buffer_address(buffer)? };
    Ok(std::ptr::slice_from_raw_parts_mut(start, length))
}
