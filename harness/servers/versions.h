/* versions.h: the major versions of PostgreSQL that walfault knows. */
#pragma once

enum { POSTGRES_MAJOR_MIN = 14, POSTGRES_MAJOR_TESTED = 19 };
