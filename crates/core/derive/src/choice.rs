use crate::attributes::{Options, read_doc_comment};
use heck::ToKebabCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

pub fn expand_choice(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Enum(data) = &input.data else {
        return Err(Error::new(input.ident.span(), "expected an enum without fields"));
    };
    let mut specs = Vec::new();
    for variant in &data.variants {
        let mut options = Options::parse(&variant.attrs, "choice")?;
        let default_name = variant.ident.to_string().to_kebab_case();
        let name = options.take_value("name").map_or(quote!(#default_name), |name| quote!(#name));
        let alias = options.take_value("alias");
        options.reject_remaining()?;
        let help = read_doc_comment(&variant.attrs);
        specs.push(quote!(::analogon_stage::ChoiceSpec { name: #name, aliases: &[#alias], help: #help }));
    }
    let type_name = &input.ident;
    let variants = data.variants.iter().map(|variant| &variant.ident);
    Ok(quote! {
        #[automatically_derived]
        impl ::analogon_stage::Choice for #type_name {
            const VARIANTS: &'static [Self] = &[#(Self::#variants),*];
            const SPECS: &'static [::analogon_stage::ChoiceSpec] = &[#(#specs),*];
        }

        #[automatically_derived]
        impl ::core::fmt::Display for #type_name {
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                formatter.pad(::analogon_stage::Choice::name(self))
            }
        }
    })
}
