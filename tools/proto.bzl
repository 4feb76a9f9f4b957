"""Compiles .proto files with the protoc that belongs to the system's libprotobuf."""

PROTOC = "/usr/bin/protoc"

def cc_proto(name, src, sources, deps = [], **kwargs):
    """A C++ library of the messages in `src`, which may import any of `sources`."""
    stem = src[:-len(".proto")]
    native.genrule(
        name = name + "_generated",
        srcs = sources,
        outs = [stem + ".pb.h", stem + ".pb.cc"],
        # The package's folder is another one in a workspace that takes this one as a repository.
        cmd = "path=$(location {1}); {0} -I$${{path%/{1}}} --cpp_out=$(RULEDIR) {1}".format(PROTOC, src),
    )
    native.cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        includes = ["."],
        deps = deps + ["//third_party:protobuf"],
        **kwargs
    )
