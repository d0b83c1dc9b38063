version: v2
plugins:
  - local: protoc-gen-py
    out: .
    opt: init_files=false
