/* A file of rules. The text by which a rule is shown must itself be that rule. */
#include "proxy/rules/rule_set.h"
#include "tests/fuzz/seeds.h"

static void run(struct span input)
{
    g_autoptr(RuleSet) rules = rule_set_new(0);
    g_autoptr(GError) error = NULL;
    bool accepted = rule_set_add_file(rules, fuzz_file(input), &error);
    require_reason(accepted, error);
    for (guint i = 0; i < rules->all->len; i++) {
        const struct rule *rule = rules->all->pdata[i];
        g_autoptr(Rule) again = rule_parse(rule->text, NULL);
        g_assert_nonnull(again);
        g_assert_cmpstr(again->text, ==, rule->text);
    }
}

static void add_seeds(GPtrArray *seeds)
{
    add_files(seeds, "docs/rules.md");
    g_autoptr(GByteArray) manual = g_ptr_array_steal_index(seeds, 0);
    g_autofree char *text = span_dup(span_of_array(manual));
    g_auto(GStrv) lines = g_strsplit(strstr(text, "```rules"), "\n", -1);
    for (char **line = lines + 1; **line != '`'; line++)
        add_seed(seeds, span_of_text(*line));
    add_seed(seeds,
             span_of_text("\xEF\xBB\xBF# two\r\nDROP\trow match='(?i)a+' slot=s app=\"a\"\r\n"
                          "set commit xid=7 to time=2026-01-05T10:00:00Z end_lsn=0/1A\r\n"));
    add_seed(seeds, span_of_text("split any from=server size=1kB gap=1ms skip=1 every=2\n"
                                 "cut update key.\"a b\"=null unchanged=c side=client for=1h"));
}

FUZZ_TARGET(rules, run, add_seeds)
