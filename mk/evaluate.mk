# Prints the variables and steps of one cell of $(goal). `analogon make` runs this file and parses its output.

include mk/functions.mk
include mk/variables.mk
include mk/data.mk
include mk/graph.mk
-include experiments/$(goal).mk

# Other lower-case variables are helper functions, which must not be expanded without arguments.
printed_patterns := $(addsuffix %,A B C D E F G H I J K L M N O P Q R S T U V W X Y Z \
	step. program. program_files. default. tables.)
internal_variables := CURDIR GNUMAKEFLAGS MAKEFILE_LIST MAKEFLAGS MAKEOVERRIDES MFLAGS SHELL SUFFIXES
is_assigned = $(filter file command override,$(origin $1))

$(foreach printed_name,$(filter-out $(internal_variables),$(filter $(printed_patterns),$(.VARIABLES))), \
	$(if $(call is_assigned,$(printed_name)),$(info @analogon-variable $(printed_name)=$($(printed_name)))))

.PHONY: evaluate
evaluate:
	@:
