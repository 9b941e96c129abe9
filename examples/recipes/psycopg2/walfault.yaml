consumer: [./consume.py]
plugin: test_decoding
