# SPDX-License-Identifier: Apache-2.0
root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2020}
rules:
  # The files share one scope, which only the type checker sees whole.
  no-undef: off
  no-unused-vars: [error, {vars: local}]
  eqeqeq: error
  no-var: error
  prefer-const: error
  semi: error
  max-len: [error, {code: 100, ignoreStrings: true, ignoreTemplateLiterals: true}]
  no-restricted-properties: [error, {property: innerHTML}, {property: insertAdjacentHTML}]
