//! Parsing of fields, doc comments and `#[name(key, key = value)]` attributes.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Ident, Lit, Meta, Result, Token, Type};

/// The options of one attribute, in source order.
pub struct Options(Vec<(Ident, Option<Expr>)>);

impl Options {
    pub fn parse(attributes: &[Attribute], attribute_name: &str) -> Result<Self> {
        let mut options = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(attribute_name)) {
            attribute.parse_nested_meta(|meta| {
                let value = if meta.input.peek(Token![=]) { Some(meta.value()?.parse()?) } else { None };
                options.push((meta.path.require_ident()?.clone(), value));
                Ok(())
            })?;
        }
        Ok(Self(options))
    }

    fn take_option(&mut self, key: &str) -> Option<Option<Expr>> {
        let index = self.0.iter().position(|(name, _)| name == key)?;
        Some(self.0.remove(index).1)
    }

    pub fn take_value(&mut self, key: &str) -> Option<Expr> {
        self.take_option(key).flatten()
    }

    pub fn take_flag(&mut self, key: &str) -> bool {
        self.take_option(key).is_some()
    }

    /// The remaining options as calls of builder methods, so that the compiler rejects an unknown one.
    pub fn into_builder_calls(self) -> TokenStream {
        self.0.into_iter().map(|(method, argument)| quote!(.#method(#argument))).collect()
    }

    pub fn reject_remaining(self) -> Result<()> {
        self.0.first().map_or(Ok(()), |(name, _)| Err(Error::new(name.span(), "unknown option")))
    }
}

/// The lines of a doc comment, joined by spaces.
pub fn read_doc_comment(attributes: &[Attribute]) -> String {
    let mut lines = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        if let Meta::NameValue(doc) = &attribute.meta
            && let Expr::Lit(literal) = &doc.value
            && let Lit::Str(line) = &literal.lit
        {
            lines.push(line.value().trim().to_owned());
        }
    }
    lines.join(" ")
}

pub struct NamedField<'a> {
    pub identifier: &'a Ident,
    pub field_type: &'a Type,
    pub help: String,
    pub options: Options,
}

pub fn parse_fields<'a>(input: &'a DeriveInput, attribute_name: &str) -> Result<Vec<NamedField<'a>>> {
    let shape_error = || Error::new(input.ident.span(), "expected a struct with named fields");
    let Data::Struct(data) = &input.data else { return Err(shape_error()) };
    let mut fields = Vec::new();
    for field in &data.fields {
        fields.push(NamedField {
            identifier: field.ident.as_ref().ok_or_else(shape_error)?,
            field_type: &field.ty,
            help: read_doc_comment(&field.attrs),
            options: Options::parse(&field.attrs, attribute_name)?,
        });
    }
    Ok(fields)
}
