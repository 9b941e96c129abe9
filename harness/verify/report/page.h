/* page.h: the HTML page of `verify`: the verdict and its terms, each finding and piece of advice,
 * and then what was tried. It needs no script and no other file. */
#pragma once

#include "harness/verify/report/verification.h"

char *page_as_html(const struct verification *verification);
