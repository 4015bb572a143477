use crate::attributes::{NamedField, Options, parse_fields};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

pub fn expand_row(input: &DeriveInput) -> Result<TokenStream> {
    let type_name = &input.ident;
    let mut struct_options = Options::parse(&input.attrs, "row")?;
    let topic_impl = struct_options.take_value("topic").map(|topic| {
        quote!(impl ::analogon_table::ResultRow for #type_name { const TOPIC: &'static str = #topic; })
    });
    struct_options.reject_remaining()?;

    let [mut columns, mut writes, mut reads] = [const { Vec::new() }; 3];
    for NamedField { identifier, field_type, mut options, .. } in parse_fields(input, "column")? {
        let field_name = identifier.to_string();
        let name = options.take_value("name").map_or(quote!(#field_name), |name| quote!(#name));
        let is_optional = options.take_flag("optional");
        if options.take_flag("flatten") {
            let prefix = options.take_value("prefix").map_or(quote!(""), |prefix| quote!(#prefix));
            columns.push(quote! {
                let nested_columns = <#field_type>::list_columns();
                columns.extend(nested_columns.into_iter().map(|column| column.to_nested_column(#prefix, #is_optional)));
            });
            writes.push(quote!(self.#identifier.write_cells(cells);));
            reads.push(quote!(#identifier: <#field_type>::read_cells(reader)?));
        } else {
            columns.push(
                quote!(columns.push(ColumnSpec { name: #name.to_owned(), is_optional: #is_optional });),
            );
            writes.push(quote!(cells.push(CellValue::to_cell(&self.#identifier));));
            reads.push(quote!(#identifier: reader.read_value()?));
        }
        options.reject_remaining()?;
    }
    Ok(quote! {
        const _: () = {
            use ::analogon_table::{Cell, CellReader, CellValue, ColumnSpec, SchemaError, TableRow};

            #topic_impl

            #[automatically_derived]
            impl TableRow for #type_name {
                fn list_columns() -> Vec<ColumnSpec> {
                    let mut columns = Vec::new();
                    #(#columns)*
                    columns
                }

                fn write_cells(&self, cells: &mut Vec<Cell>) {
                    #(#writes)*
                }

                fn read_cells(reader: &mut CellReader<'_>) -> ::core::result::Result<Self, SchemaError> {
                    Ok(Self { #(#reads),* })
                }
            }
        };
    })
}
