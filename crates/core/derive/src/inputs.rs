use crate::attributes::{NamedField, parse_fields};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

pub fn expand_inputs(input: &DeriveInput) -> Result<TokenStream> {
    let [mut specs, mut reads, mut recordings] = [const { Vec::new() }; 3];
    for NamedField { identifier, field_type, help, mut options } in parse_fields(input, "input")? {
        let role = identifier.to_string();
        if options.take_flag("flatten") {
            options.reject_remaining()?;
            specs.push(quote!(specs.extend(<#field_type>::list_specs());));
            reads.push(quote!(#identifier: <#field_type>::from_arguments(arguments)?));
            recordings.push(quote!(self.#identifier.record_dependencies(dependencies);));
        } else {
            let builder_calls = options.into_builder_calls();
            specs.push(quote!(specs.push(InputSpec::new::<#field_type>(#role, #help) #builder_calls);));
            reads.push(quote!(#identifier: ::analogon_stage::read_input(arguments, #role)?));
            recordings.push(quote!(self.#identifier.record_dependency(#role, dependencies);));
        }
    }
    let type_name = &input.ident;
    Ok(quote! {
        const _: () = {
            use ::analogon_stage::{
                Dependencies, InputArguments, InputSpec, InputValue, ParameterError, StageInputs,
            };

            #[automatically_derived]
            impl StageInputs for #type_name {
                fn list_specs() -> Vec<InputSpec> {
                    let mut specs = Vec::new();
                    #(#specs)*
                    specs
                }

                fn from_arguments(arguments: &InputArguments) -> ::core::result::Result<Self, ParameterError> {
                    Ok(Self { #(#reads),* })
                }

                fn record_dependencies(&self, dependencies: &mut Dependencies) {
                    #(#recordings)*
                }
            }
        };
    })
}
