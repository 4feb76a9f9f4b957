import os

import pytest
import ray

pytestmark = pytest.mark.core


@pytest.fixture
def kv(cluster):
    return ray._raylet.GcsClient(address=cluster.address)


@pytest.fixture
def space(request):
    return request.node.name.encode()


def test_put_counts_only_new_keys_and_overwrites_only_on_request(kv, space):
    assert kv.internal_kv_put(b"key", b"first", False, space) == 1
    assert kv.internal_kv_put(b"key", b"second", False, space) == 0
    assert kv.internal_kv_get(b"key", space) == b"first"
    assert kv.internal_kv_put(b"key", b"third", True, space) == 0
    assert kv.internal_kv_get(b"key", space) == b"third"


def test_an_empty_value_is_not_a_missing_one(kv, space):
    kv.internal_kv_put(b"empty", b"", True, space)
    assert kv.internal_kv_get(b"empty", space) == b""
    assert kv.internal_kv_exists(b"empty", space)
    assert kv.internal_kv_get(b"missing", space) is None
    assert not kv.internal_kv_exists(b"missing", space)


def test_multi_get_returns_the_keys_that_exist(kv, space):
    kv.internal_kv_put(b"a", b"1", True, space)
    kv.internal_kv_put(b"c", b"3", True, space)
    assert kv.internal_kv_multi_get([b"a", b"b", b"c"], space) == {b"a": b"1", b"c": b"3"}


def test_keys_are_listed_and_deleted_by_prefix(kv, space):
    under = {b"dir/", b"dir/*", b"dir/\x00\xff", b"dir/a:b"}
    for key in (*under, b"dir", b"dis"):
        kv.internal_kv_put(key, b"value", True, space)
    assert set(kv.internal_kv_keys(b"dir/", space)) == under
    assert kv.internal_kv_keys(b"dir/*", space) == [b"dir/*"]

    assert kv.internal_kv_del(b"dir/", True, space) == len(under)
    assert kv.internal_kv_del(b"di", False, space) == 0
    assert kv.internal_kv_del(b"dir", False, space) == 1
    assert kv.internal_kv_keys(b"", space) == [b"dis"]


def test_a_listing_of_thousands_of_keys_is_whole(kv, space):
    keys = {b"many/%d" % number for number in range(2500)}
    for key in (*keys, b"other"):
        kv.internal_kv_put(key, b"", True, space)
    assert sorted(kv.internal_kv_keys(b"many/", space)) == sorted(keys)


def test_namespaces_are_separate(kv, space):
    spaces = [space, space + b"2", None]
    for index, each in enumerate(spaces):
        kv.internal_kv_put(b"same", b"%d" % index, False, each)
    kv.internal_kv_del(b"", True, space)
    assert [kv.internal_kv_get(b"same", each) for each in spaces] == [None, b"1", b"2"]


def test_a_value_of_many_mebibytes_comes_back_whole(kv, space):
    value = os.urandom(24 * 2**20)
    kv.internal_kv_put(b"large", value, True, space)
    assert kv.internal_kv_get(b"large", space) == value


def test_a_key_with_the_reserved_prefix_is_refused(server):
    reply = server.call("InternalKVGcsService.InternalKVPut", key=b"@namespace_a:b", value=b"c")
    key_error = 2
    assert reply.status.code == key_error


def test_the_server_publishes_its_process_and_cluster_ids(cluster, kv):
    assert int(kv.internal_kv_get(b"gcs_pid", None)) == cluster.server_process.pid
    assert kv.internal_kv_get(b"ray_cluster_id", b"cluster") == cluster.server.cluster_id()
