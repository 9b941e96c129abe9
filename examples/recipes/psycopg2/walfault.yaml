# consume.py flushes each line before send_feedback. With a plain print, the verdict is `lost`.
consumer: [./consume.py]
plugin: test_decoding
