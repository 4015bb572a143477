use crate::attributes::{NamedField, Options, parse_fields};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

pub fn expand_params(input: &DeriveInput) -> Result<TokenStream> {
    let mut struct_options = Options::parse(&input.attrs, "param")?;
    let own_validation = struct_options.take_value("validate").map(|function| quote!(#function(self)?;));
    struct_options.reject_remaining()?;

    let [mut defaults, mut specs, mut writes, mut reads, mut validations] = [const { Vec::new() }; 5];
    for NamedField { identifier, field_type, help, mut options } in parse_fields(input, "param")? {
        let name = identifier.to_string();
        let default =
            options.take_value("default").map_or(quote!(Default::default()), |value| quote!(#value));
        defaults.push(quote!(#identifier: #default));
        if options.take_flag("flatten") {
            options.reject_remaining()?;
            specs.push(quote!(specs.extend(defaults.#identifier.list_specs());));
            writes.push(quote!(values.extend(self.#identifier.to_values());));
            reads.push(quote!(#identifier: <#field_type>::read_fields(values)?));
            validations.push(quote!(self.#identifier.validate_combination()?;));
        } else {
            let builder_calls = options.into_builder_calls();
            specs.push(
                quote!(specs.push(ParamSpec::new(#name, #help, &defaults.#identifier) #builder_calls);),
            );
            writes.push(quote!(values.insert(#name.to_owned(), ParamValue::to_value(&self.#identifier));));
            reads.push(quote!(#identifier: ::analogon_stage::read_param(values, #name)?));
        }
    }
    let type_name = &input.ident;
    Ok(quote! {
        const _: () = {
            use ::analogon_stage::{ParamSpec, ParamValue, ParamValues, ParameterError, StageParams};

            #[automatically_derived]
            impl Default for #type_name {
                fn default() -> Self {
                    Self { #(#defaults),* }
                }
            }

            #[automatically_derived]
            impl StageParams for #type_name {
                fn list_specs(&self) -> Vec<ParamSpec> {
                    let defaults = self;
                    let mut specs = Vec::new();
                    #(#specs)*
                    specs
                }

                fn to_values(&self) -> ParamValues {
                    let mut values = ParamValues::new();
                    #(#writes)*
                    values
                }

                fn read_fields(values: &ParamValues) -> ::core::result::Result<Self, ParameterError> {
                    Ok(Self { #(#reads),* })
                }

                fn validate_combination(&self) -> ::core::result::Result<(), ParameterError> {
                    #(#validations)*
                    #own_validation
                    Ok(())
                }
            }

            ::analogon_stage::impl_serde_for_params!(#type_name);
        };
    })
}
