fn ids() {
    put(0u, group.members);
    put_number(1u, group.rank);
    put_number(2u, group.size);
    put_number(3u, group.id);
    put_number(4u, group.count);
    put_flag(5u, group_is_leader(group));
}
