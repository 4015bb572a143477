# Functions that pass users' text to the shell unchanged. Experiment files may call them.

empty :=
space := $(empty) $(empty)
comma := ,

# The text $1 as one shell word.
quote = '$(subst ','\'',$1)'

# Non-empty if the non-empty texts $1 and $2 are equal.
is_equal = $(and $(findstring $1,$2),$(findstring $2,$1))

# Non-empty if the command line sets the variable named $1.
is_typed = $(filter command line,$(origin $1))

# The value of the variable named $1. A typed value is not expanded, so a file name may contain a $.
get_text = $(if $(call is_typed,$1),$(value $1),$(strip $($1)))

# The variable named $1 as one shell word. Shells do not expand the ~ of NAME=~/file, so this does.
quote_variable = $(if $(filter ~/%,$(firstword $(call get_text,$1))),"$$HOME"/$(call quote,$(subst @~/,,@$(call get_text,$1))),$(call quote,$(call get_text,$1)))

# For each VARIABLE:flag pair of $1 whose variable has a value, --flag=value.
flags = $(foreach pair,$1,$(call format_flag,$(firstword $(subst :, ,$(pair))),$(lastword $(subst :, ,$(pair)))))
format_flag = $(if $(call get_text,$1),--$2=$(call quote_variable,$1))

# The flag --$2, if the variable named $1 is yes.
switch = $(if $(filter 1 yes true on,$(call get_text,$1)),--$2,$(if $(filter-out 0 no false off,$(call get_text,$1)),$(error $1 is yes or no)))

# The path of the tool in a checkout, where mk/develop.mk builds it.
built_tool := $(if $(wildcard crates/app/cli/main.rs),target/release/analogon)
