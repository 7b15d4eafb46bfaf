# SPDX-License-Identifier: Apache-2.0
quern_layer_sources(text.cpp units.cpp)
