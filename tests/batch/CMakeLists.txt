quench_test(batch_exchange test_exchange.c campaign_checked)
target_link_options(batch_exchange PRIVATE LINKER:--wrap=open,--wrap=read,--wrap=scandir)

add_library(batch_fixtures STATIC fixtures.c)
target_link_libraries(batch_fixtures PUBLIC target_fixtures)
quench_sanitize(batch_fixtures)
add_dependencies(batch_fixtures mishaps mishaps_plain)

quench_test(batch_submit test_submit.c batch_fixtures)
quench_test(batch_task test_task.c batch_fixtures)

# These need the batch systems, and run only under `ctest -C batch-systems`: see ./dev test-batch.
quench_test(batch_htcondor test_htcondor.c batch_fixtures GROUP batch-systems)
quench_test(batch_slurm test_slurm.c batch_fixtures GROUP batch-systems)
target_sources(batch_slurm PRIVATE cluster.c)
