# SPDX-License-Identifier: Apache-2.0
quern_add_layer(text USES quern_format fmt::fmt SOURCES text.cpp units.cpp)
