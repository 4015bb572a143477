# default.NAME is the file that stands for an empty variable NAME. It is generated or downloaded when needed.

select_file = $(DATA)/$(if $(filter example,$(DATASET)),example/$1,$2)

default.CORPUS = $(call select_file,corpus.txt,text8.zip)
default.BATS = $(call select_file,relations.txt,BATS_3.0.tar.gz)
default.QUESTIONS = $(call select_file,questions.txt,questions-words.txt)
default.VECTORS = $(if $(filter example,$(DATASET)),trained,$(DATA)/word2vec-google-news-300.gz)

# A user who supplies the questions does not expect a download of the ratings.
default.WORDSIM = $(if $(filter example,$(DATASET)),$(DATA)/example/similarity.tsv,$(if $(QUESTIONS),,$(DATA)/wordsim353.tsv))
default.SIMLEX = $(if $(filter example,$(DATASET))$(QUESTIONS),,$(DATA)/simlex999.txt)
