//! The derive macros that `analogon-stage` and `analogon-table` re-export and document.

mod attributes;
mod choice;
mod inputs;
mod params;
mod row;

use proc_macro::TokenStream;
use syn::DeriveInput;

fn expand_with(
    input: TokenStream,
    expand: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(input).and_then(|input| expand(&input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(StageParams, attributes(param))]
pub fn derive_stage_params(input: TokenStream) -> TokenStream {
    expand_with(input, params::expand_params)
}

#[proc_macro_derive(StageInputs, attributes(input))]
pub fn derive_stage_inputs(input: TokenStream) -> TokenStream {
    expand_with(input, inputs::expand_inputs)
}

#[proc_macro_derive(Choice, attributes(choice))]
pub fn derive_choice(input: TokenStream) -> TokenStream {
    expand_with(input, choice::expand_choice)
}

#[proc_macro_derive(TableRow, attributes(row, column))]
pub fn derive_table_row(input: TokenStream) -> TokenStream {
    expand_with(input, row::expand_row)
}
