"""The part of Apollo's protobuf schema that this library reads and writes.

Names and numbers are Apollo's. Free text is declared as `bytes`, because one byte of bad UTF-8
in a `string` would lose the whole message, and nothing is `required`, for the same reason.

The `*_pb.py` files are generated. After editing a `.proto` file, run in this folder:

    pip install buf-bin protoc-gen-py==0.7.0
    buf generate
"""
