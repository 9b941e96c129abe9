database: {dsn: "{dsn}"}
slot: "{slot}"
publication: "{trial}"
batch: {max_ms: 20}
views:
  - name: items
    source: public.wf_items
    group_by: [id, note]
    aggregates: [{fn: count, as: copies}]
  - name: lines
    source: public.wf_lines
    group_by: [id, note]
    aggregates: [{fn: count, as: copies}]
