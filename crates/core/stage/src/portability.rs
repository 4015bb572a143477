//! Whether a stage's output is bit-identical on every machine.

use analogon_store::Action;

/// `analogon check` applies its tolerance only to results that depend on a machine-dependent stage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Portability {
    /// Equal inputs and parameters give equal bytes on every machine.
    Exact,
    /// Rounding can differ between machines, as it does in faer's kernels and in outside programs.
    MachineDependent,
    /// Machine-dependent if the optional input with this role is given, and exact otherwise.
    MachineDependentWithInput(&'static str),
}

impl Portability {
    /// Whether `action`, an execution of the stage, can give other bytes on another machine.
    pub fn is_machine_dependent(self, action: &Action) -> bool {
        match self {
            Self::Exact => false,
            Self::MachineDependent => true,
            Self::MachineDependentWithInput(role) => action.inputs.contains_key(role),
        }
    }
}
