/* json_schema.h: the scenario language as a JSON Schema, for editors.
 *
 * It is made from the tables that check scenarios, so the two cannot drift apart. It knows keys and
 * shapes; rules, expectations and the order of steps are left to `walfault run --check`. */
#pragma once

char *scenario_json_schema(void);
