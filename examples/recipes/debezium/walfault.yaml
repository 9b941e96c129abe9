# Run ./prepare first.
consumer: [./run, "{config}"]
template: debezium.properties
own-slot: true
budget: 3min
