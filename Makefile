# `make help` lists the targets and the variables.
#
# A goal runs `analogon make`, which evaluates mk/graph.mk for each cell, looks every step up in the store,
# and starts a second make on plain rules for the cache misses. Only features of GNU Make 3.81 are used.

.DEFAULT_GOAL := example
MAKEFLAGS += --no-builtin-rules --no-print-directory
.SUFFIXES:

include mk/functions.mk
include mk/variables.mk
# A checkout builds the tool. A directory from `analogon init` uses the installed one.
ifneq ($(built_tool),)
include mk/develop.mk
endif

# The command line's variables reach the tool as arguments. Exporting one would expand its value.
typed_variables := $(foreach name,$(.VARIABLES),$(if $(call is_typed,$(name)),$(name)))
unexport $(typed_variables)
MAKEOVERRIDES :=
run_tool = $(call quote_variable,ANALOGON) make --layout=2 --make=$(call quote,$(MAKE))
set_options = $(foreach name,$(typed_variables),--set=$(call quote,$(name)=$(value $(name))))

experiments := $(basename $(notdir $(wildcard experiments/*.mk)))
goals := $(sort example paper paraphrase subspace grid $(experiments))
.PHONY: $(goals) experiments run-goals lock check help tool

# All requested goals form one plan, so that their shared steps run once.
requested_goals := $(sort $(filter $(goals),$(or $(MAKECMDGOALS),example)) \
	$(if $(filter experiments,$(MAKECMDGOALS)),$(filter-out gensim,$(experiments))))

# The tool checks the variables of a plan. These are the checks that depend on the other targets.
ifeq ($(filter lock check,$(MAKECMDGOALS)),)
$(foreach name,$(filter GOAL TOLERANCE,$(typed_variables)),$(error $(name) has no effect without `make lock` or `make check`))
ifeq ($(requested_goals),)
declared_variables := $(shell sed -n 's/^\([A-Z0-9_]*\) =.*/\1/p' mk/variables.mk)
$(foreach name,$(filter-out $(declared_variables),$(typed_variables)),$(error $(name) is not a variable of `make $(MAKECMDGOALS)`))
endif
endif

$(goals) experiments: run-goals
	@:

run-goals: tool
	+@$(run_tool) report $(set_options) $(foreach name,$(requested_goals),$(call quote,$(name)))

lock: tool
	+@$(run_tool) lock $(set_options) -- $(call quote,$(or $(GOAL),example))

locked_goals := $(or $(GOAL),$(basename $(notdir $(wildcard experiments/*.lock))))

check: tool
	$(if $(locked_goals),,$(error there is no lock file in experiments/; `make lock GOAL=...` writes one))
	+@$(run_tool) check $(set_options) -- $(foreach name,$(locked_goals),$(call quote,$(name)))

help:
	@echo 'Targets'
	@printf '  %-18s%s\n' \
		example 'both studies on the built-in example, with no download (the default)' \
		paper 'both papers; what is not given is downloaded' \
		paraphrase "Fournier and Dunbar's paper" \
		subspace "Taylor and Brychcín's paper" \
		grid 'TABLES for each combination of GRID and each of SEEDS' \
		experiments 'every experiment below that needs no Python' \
		lock 'write experiments/GOAL.lock: the settings and result hashes of GOAL' \
		check 'run GOAL, or all that have a lock, and name the first stage that differs' \
		$(developer_targets)
	@echo; echo 'Experiments'
	@awk 'sub(/^QUESTION *= */, "") { name = FILENAME; gsub(/^experiments\/|\.mk$$/, "", name); printf "  %-18s%s\n", name, $$0 }' experiments/*.mk
ifeq ($(wildcard $(built_tool)),$(built_tool))
	@$(run_tool) variables
else
	@echo; echo 'The variables are listed here once `make tool` has built the tool.'
endif
