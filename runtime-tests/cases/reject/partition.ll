; Loadable partitions are not supported.
@counter = global i32 0, partition "feature" ; reject: names a `partition`
