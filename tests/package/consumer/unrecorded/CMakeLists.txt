# SPDX-License-Identifier: Apache-2.0
add_test(NAME elsewhere COMMAND sh -c "test -z \"$QUERN_OUTPUT\"")
