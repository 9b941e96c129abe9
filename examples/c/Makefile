# Usage: make [OUT=FOLDER] [FOLDER/PROGRAM]...
# Needs Debian's libpq-dev, libglib2.0-dev and libyajl-dev, and libcurl4-openssl-dev for to_http.
OUT ?= ../../build/examples
CFLAGS ?= -O2 -Wall -Wextra
packages = libpq glib-2.0 yajl

all: $(addprefix $(OUT)/, to_stdout to_file to_http to_postgres ack_first)

$(OUT)/to_http: packages += libcurl

$(OUT)/%: %.c pgoutput.c pgoutput.h
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) -o $@ $< pgoutput.c $(shell pkg-config --cflags --libs $(packages))
