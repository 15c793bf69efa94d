apiVersion: v2
name: service
description: A chart as people write them, for the benchmark
version: 1.0.0
dependencies:
- {name: cache, version: 1.0.0}
