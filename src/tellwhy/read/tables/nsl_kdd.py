"""NSL-KDD and KDD Cup 1999, which are published without a header."""

import polars as pl

FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root
    num_file_creations num_shells num_access_files num_outbound_cmds is_host_login
    is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate
    same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
    dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate
    dst_host_srv_diff_host_rate dst_host_serror_rate dst_host_srv_serror_rate
    dst_host_rerror_rate dst_host_srv_rerror_rate
""".split()
LABEL_NAMES = ("label", "class", "attack")
"""What its copies and papers call the label column."""

_PROTOCOLS = ["tcp", "udp", "icmp"]


def with_published_names(table: pl.DataFrame) -> pl.DataFrame:
    """Name the columns of a headerless NSL-KDD table, and drop its difficulty score.

    The score counts the published classifiers that got the row right, so it is made from the
    label and no real connection has one. Any other table is returned as it is.
    """
    names = [*FEATURES, "label", "difficulty"]
    if _is_headerless(table) and len(FEATURES) <= table.width <= len(names):
        table = table.rename(dict(zip(table.columns, names, strict=False)))
    if table.columns[: len(FEATURES)] != FEATURES:
        return table
    return table.drop("difficulty", "difficulty_level", "level", strict=False)


def _is_headerless(table: pl.DataFrame) -> bool:
    protocol = table.get_column("column_2", default=None)
    return protocol is not None and protocol.cast(pl.String).is_in(_PROTOCOLS).all()
