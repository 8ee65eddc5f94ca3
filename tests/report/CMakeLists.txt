add_library(report_fixtures STATIC nights.c)
target_link_libraries(report_fixtures PUBLIC triage_checked target_fixtures)
quench_sanitize(report_fixtures)

quench_tests(report report_fixtures)
add_dependencies(report_verify mishaps mishaps_plain suspects)
