# Usage: make [OUT=FOLDER] [FOLDER/PROGRAM]...
# Needs Debian's libpq-dev, libglib2.0-dev and libyajl-dev, and libcurl4-openssl-dev for to_http.
OUT ?= ../../build/examples
CFLAGS ?= -O2 -Wall -Wextra
packages = libpq glib-2.0 yajl
shared = pgoutput.c json.c

all: $(patsubst %.c, $(OUT)/%, $(filter-out $(shared), $(wildcard *.c)))

$(OUT)/to_http: packages += libcurl

$(OUT)/%: %.c $(shared) $(shared:.c=.h)
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) -o $@ $< $(shared) $(shell pkg-config --cflags --libs $(packages))
