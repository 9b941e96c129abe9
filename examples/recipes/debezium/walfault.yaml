# Run ./prepare first.
# The template shortens four timers. With the default offset.flush.interval.ms of 60 s, set
# `patience` to more than that.
consumer: [./run, "{config}"]
template: debezium.properties
own-slot: true
budget: 3min
