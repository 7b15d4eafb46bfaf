# SPDX-License-Identifier: Apache-2.0
quern_add_layer(query USES quern_session SOURCES answer.cpp query.cpp)
